"""Hot loops in Numba. Import them where they are used, because Numba is slow to load."""
