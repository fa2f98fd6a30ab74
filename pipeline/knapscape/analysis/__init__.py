"""Coverage, families, margins and statistics, which both runs and their pages need."""
