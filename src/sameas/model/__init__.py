"""The Fellegi-Sunter model: frequencies, the weight formula, EM and the saved form."""
