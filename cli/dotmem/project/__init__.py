"""The project around a store: finding it, its code's checkout, its log and its schedule."""
