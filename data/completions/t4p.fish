function __t4p_offers
    set -l typed (commandline --current-token --cut-at-cursor)
    t4p --complete (commandline --current-process --tokenize --cut-at-cursor)[2..] "$typed" 2>/dev/null
end

complete --command t4p --condition '__t4p_offers | string length --quiet' --no-files --arguments '(__t4p_offers)'
