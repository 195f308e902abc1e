"""Values and their algebra. Nothing here touches a file or reads the clock."""
