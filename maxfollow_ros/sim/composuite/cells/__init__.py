"""From a user's cell file to a layout that can be simulated, with hints for the skills."""
