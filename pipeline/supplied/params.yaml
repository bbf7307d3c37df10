# data/README.md says where these come from.
tables: data/raw/tables
peptides: data/raw/molecules/peptides-func.csv.gz
