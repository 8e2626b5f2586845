"""Which old tests a run bears on."""
