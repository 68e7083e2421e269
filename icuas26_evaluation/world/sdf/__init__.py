"""Reading SDF worlds as Gazebo does."""
