# The recipe of a package that has none. The resolver supplies its name, source and requirements.
name: t4p-package
amend: true
