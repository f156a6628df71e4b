"""Templates and conditions. They read and compare values, and can do nothing else."""
