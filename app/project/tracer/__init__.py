"""A program that runs a command, and copies each project file just before the command first changes it.

Linux tells it of each system call that could change a file, and holds the call until it answers. So it sees
exactly what the command wrote, with no walk of the project, and tells that from the user's saves.
An overlay would do that too, but cannot rename a folder, and hides the writes until the command ends.

It starts for every command, so it imports only its own modules and light ones of the standard library.
"""
