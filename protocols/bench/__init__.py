"""The bench controller: the instruments, from connection to disconnection."""
