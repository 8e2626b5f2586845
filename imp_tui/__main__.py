"""Where the `imp` command starts."""

import gc


def main() -> None:
    # Loading modules makes many objects and no garbage. Left on, the collector walks them again and again.
    gc.disable()
    from imp_tui import cli

    cli.main()


if __name__ == "__main__":
    main()
