"""What Streamlit runs. Beside a folder named `pages` it would run the files there as scripts of their own."""
