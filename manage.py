#!/usr/bin/env python3
from agentconsole.cli import main

if __name__ == "__main__":
    main()
