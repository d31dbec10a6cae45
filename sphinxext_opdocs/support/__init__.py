"""What every other folder needs: errors, limits, files, processes and imports."""
