"""Reads PowerShell and cmd. Apart from `marks`, it is imported only for a command that needs it.

A cmdlet or a Windows program is listed under its own name, and again as the POSIX command that does the
same, so that one entry of a policy covers both.
"""
