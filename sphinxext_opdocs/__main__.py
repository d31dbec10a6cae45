import sys

from sphinxext_opdocs.cli import main

sys.exit(main())
