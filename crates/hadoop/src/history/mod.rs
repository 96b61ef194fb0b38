//! Job history: `.jhist` files and the JobHistory server.
