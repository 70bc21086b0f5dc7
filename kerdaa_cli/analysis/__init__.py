"""The public functions: inputs and options in, a result out."""
