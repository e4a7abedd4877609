"""How far each constant may be off before the choice changes."""
