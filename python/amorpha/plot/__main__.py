"""``python -m amorpha.plot`` is ``amorpha plot``."""

from ._command import main

raise SystemExit(main())
