from sketchid.console.main import main

main()
