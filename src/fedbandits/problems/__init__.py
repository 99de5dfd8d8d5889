"""Problems, generated or recorded, as streams of blocks of pulls."""
