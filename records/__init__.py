"""Booking records, demographic codes, filters, and the readers of county exports."""
