"""The dashboard, the plots and the command line of Traitlab."""
