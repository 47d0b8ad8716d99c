import sys

from scattergate_cli.main import main

sys.exit(main())
