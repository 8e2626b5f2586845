"""Other tools' plans, brought into ours."""
