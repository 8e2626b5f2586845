"""The skills, commands and guards that imp gives to engines."""
