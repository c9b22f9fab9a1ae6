description: What `t4p new recipe` fetches a source for when it is given no profile
extends: ../../profiles/pi4-py313.yaml
