"""The offline calculator for crews."""
