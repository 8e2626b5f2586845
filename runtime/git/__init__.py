"""Repositories, trees and merges."""
