"""Cases for GCN's memory instructions: each is some assembly and a model of it, written from the manuals."""
