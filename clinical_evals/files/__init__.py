"""Reading users' tables and text files, and downloading from the Hugging Face Hub."""
