"""GitHub, GitLab and Gitea, behind one interface. All text that comes from them is somebody else's."""
