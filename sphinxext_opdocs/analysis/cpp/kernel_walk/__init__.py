"""The dtypes that a C++ kernel takes, from the switches and checks in its source."""
