import sys

from mcp_here.cli import main

sys.exit(main())
