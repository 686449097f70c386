"""The jobs of the command line, as functions of data frames."""
