"""`python -m sameas`."""

from sameas.cli.main import main

if __name__ == "__main__":
    main()
