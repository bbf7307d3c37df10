# The folder of the four tables. data/README.md says where they come from.
tables: data/raw/tables
