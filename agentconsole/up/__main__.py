from agentconsole.up.main import main

main()
