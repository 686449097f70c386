"""From ambulance and emergency department records to a model validated hospital by hospital."""
