"""A project's own test, lint, typecheck and build commands: finding them, running them, reading them."""
