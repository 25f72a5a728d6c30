"""The kernelsense command. Each module adds one subcommand, or something that they share."""
