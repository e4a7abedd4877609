"""Why designs pass or fail, worked out from a study's runs."""
