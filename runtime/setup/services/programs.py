"""The vendors' programs, at the versions whose `--help` the command lines were checked against."""

CONVEX = ("npx", "-y", "convex")  # the project's own, which matches its library
CLERK = ("npx", "-y", "clerk@3.3.0", "--mode", "agent")
WRANGLER = ("npx", "-y", "wrangler@4.173.1")
SHADCN = ("npx", "-y", "shadcn@4.24.1")
VERCEL = ("npx", "-y", "vercel@50.44.0")

LOGINS = {
    "convex": (*CONVEX, "login"),
    "clerk": (*CLERK[:3], "auth", "login"),
    "r2": (*WRANGLER, "login"),
    "github": ("gh", "auth", "login"),
    "vercel": (*VERCEL, "login"),
}
