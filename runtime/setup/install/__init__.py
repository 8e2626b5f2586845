"""Setting a project up: `answers` and a `survey` make a plan of `steps`, which `apply` carries out."""
