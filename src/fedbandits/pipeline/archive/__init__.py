"""One zip file from which a finished study can be installed, run again and compared."""
