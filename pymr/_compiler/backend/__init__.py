"""From a program to machine code, in each of the forms that a kernel can take."""
