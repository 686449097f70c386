"""Ways to learn risks from rows, behind one interface."""
