"""`python -m knapscape` is the command `knapscape`."""

import sys

from knapscape.commands.main import main

sys.exit(main())
