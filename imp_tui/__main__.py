"""Where the `imp` command starts."""

import gc
import os
import sys


def main() -> None:
    # Loading modules makes many objects and no garbage. Left on, the collector walks them again and again.
    gc.disable()
    from imp_tui import cli

    try:
        cli.main()
    except SystemExit as end:
        if cli.COMMANDS.get("".join(sys.argv[1:2])) != "audits":
            raise
        # An audit has closed all that it opened. Python would go on to free its many modules, one by one.
        sys.stdout.flush()
        os._exit(int(end.code or 0))


if __name__ == "__main__":
    main()
