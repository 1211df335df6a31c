"""What Triton's interpreter needs in order to give the results of a GPU, safely and at a usable speed."""
